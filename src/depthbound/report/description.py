"""What became of a table's columns and rows, in words."""

from collections.abc import Sequence

from depthbound.data.facts import Facts

LISTED = 40  # names
NOTED_REPEATS = 0.02  # the share of test rows from which their repeats are worth a word


def listed(names: Sequence[str], most: int = LISTED) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def joined(names: Sequence[str], word: str) -> str:
    """Such as "a, b or c"."""
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else names[0]


def counted(count: float, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,.0f} {noun}s"


def describe(name: str, facts: Facts, most: int = LISTED) -> list[str]:
    classes = f"{len(facts.classes)} classes: {listed(sorted(facts.classes), most)}"
    kinds = {
        "Used as numbers": [
            each for each in facts.used if each not in facts.categories | facts.dates
        ],
        "Used as dates, with their calendar": [each for each in facts.used if each in facts.dates],
        "Used as categories": [each for each in facts.used if each in facts.categories],
        "Left out": [f"{each} ({why})" for each, why in facts.left_out.items()],
        "Scaled without a few cells that lie far from all others": facts.wild,
    }
    lines = [f"{name}: the label {facts.label} has {classes if facts.classes else 'real values'}."]
    lines += [f"{kind}: {listed(names, most)}." for kind, names in kinds.items() if names]
    if facts.missing_values:
        lines.append(f"Filled in and flagged: {counted(facts.missing_values, 'missing value')}.")
    if facts.group:
        lines.append(
            f"Split by subject: the rows of each of the {facts.subjects:,} values of "
            f"{facts.group} stay together. 'group: none' turns that off."
        )
    if facts.time:
        lines.append(
            f"Split by time: nets are judged on later rows, by {facts.time}, than they are "
            "trained on. 'time: none' turns that off."
        )
    if facts.copies:
        lines.append(
            f"Kept on the same side of each split as an equal row: {counted(facts.copies, 'row')}."
        )
    return lines


def notices(name: str, facts: Facts) -> list[str]:
    """What a reader of the scores must know about the rows."""
    lines, repeated, groups = list(facts.doubts), facts.repeated_test_rows, facts.conflicts
    if repeated and repeated == facts.test_rows:
        lines.append(
            "in the columns that are used, every test row equals a training row, so the scores say "
            "nothing of other values"
        )
    elif repeated > NOTED_REPEATS * facts.test_rows:
        lines.append(
            f"{repeated:,} of the {facts.test_rows:,} test rows have the features of a training "
            "row, so rows with new values may score lower"
        )
    if facts.errors:
        columns = listed([f"{count:,} in {name}" for name, count in facts.errors.items()])
        lines.append(
            f"a spreadsheet's errors, such as #REF! or #DIV/0!, count as missing: {columns}"
        )
    if facts.unused_rows:
        lines.append(
            f"left out {counted(facts.unused_rows, 'row')} that would tie the test rows to the "
            "training rows"
        )
    if facts.unlabelled:
        lines.append(f"left out {counted(facts.unlabelled, 'row')} without a label")
    if groups:
        examples = "; ".join("rows " + ", ".join(map(str, rows[:8])) for rows in groups[:5])
        more = f"; and {len(groups) - 5} more such groups" if len(groups) > 5 else ""
        lines.append(
            f"equal inputs have different labels, so no depth can separate them: {examples}{more}"
        )
    return [f"{name}: {line}." for line in lines]
