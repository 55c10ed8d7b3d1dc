"""What became of a table's columns and rows, in words."""

from collections.abc import Sequence

from depthbound.data.facts import Facts

LISTED = 40  # names
NOTED_REPEATS = 0.02  # the share of test rows from which their repeats are worth a word


def listed(names: Sequence[str], most: int = LISTED) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}" + "s" * int(count != 1)


def describe(name: str, facts: Facts, most: int = LISTED) -> list[str]:
    classes = f"{len(facts.classes)} classes: {listed(sorted(facts.classes), most)}"
    kinds = {
        "Used as numbers": [each for each in facts.used if each not in facts.categories],
        "Used as categories": [each for each in facts.used if each in facts.categories],
        "Left out": [f"{each} ({why})" for each, why in facts.left_out.items()],
    }
    lines = [f"{name}: the label {facts.label} has {classes if facts.classes else 'real values'}."]
    lines += [f"{kind}: {listed(names, most)}." for kind, names in kinds.items() if names]
    if facts.missing_values:
        lines.append(f"Filled in and flagged: {counted(facts.missing_values, 'missing value')}.")
    return lines


def notices(name: str, facts: Facts) -> list[str]:
    """What a reader of the scores must know about the rows."""
    lines, repeated, groups = [], facts.repeated_test_rows, facts.conflicts
    if repeated and repeated == facts.test_rows:
        lines.append("every test row is also a training row, so the scores say nothing of new rows")
    elif repeated > NOTED_REPEATS * facts.test_rows:
        lines.append(
            f"{repeated:,} of the {facts.test_rows:,} test rows have the features of a training "
            "row, so rows that are really new may score lower"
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
