"""One case of an archive: its net, its samples and its arrays."""

from dataclasses import replace
from functools import cached_property

import netCDF4
import numpy as np
import xarray as xr

from depthbound.data.samples import Samples
from depthbound.errors import DepthboundError
from depthbound.model.network import Net
from depthbound.model.ramps import FIELDS
from depthbound.model.tasks import task_for
from depthbound.results.archive import schema
from depthbound.results.archive.arrays import arrays_of
from depthbound.results.archive.read import facts_of, source_of
from depthbound.results.using.predictor import Predictor
from depthbound.study.case import Case
from depthbound.training.solution import Status


class ArchivedCase:
    def __init__(self, archive: xr.Dataset, case_id: str | xr.DataArray) -> None:
        self.id = str(np.asarray(case_id).item())
        if self.id not in archive.indexes["case"]:
            raise DepthboundError(
                f"there is no case {self.id!r}; the ids are in the coordinate 'case'"
            )
        self._archive, self.results = archive, archive.sel(case=self.id)
        if self.results["status"] == Status.FAILED:
            message = self.results["message"].item()
            raise DepthboundError(f"case {self.id} failed and has no net: {message}")
        fields = [name for name in Case._fields if name in self.results.variables]
        self.case = Case(**{name: self.results[name].item() for name in fields})
        self.facts = facts_of(archive, self.case)

    @cached_property
    def predictor(self) -> Predictor:
        task = task_for(len(self.facts.classes), self.case.loss.error)
        temperature = np.nan_to_num(self.results["temperature"].item(), nan=1.0)
        return Predictor(self.net, task, self.facts, temperature=float(temperature))

    def _empty_net(self) -> Net:
        ramps = np.zeros((self.results["ramp_count"].item(), len(FIELDS)))
        return replace(Net.zeros(self.case.architecture.with_ramps(len(ramps))), ramps=ramps)

    def _read(self, group: str, along: str, shapes: dict[str, tuple]) -> dict[str, xr.Variable]:
        """These variables without their padding. An older archive may lack some."""
        key = self.results[along].item()
        with netCDF4.Dataset(source_of(self._archive)) as file:  # xarray takes ten times as long
            file.set_auto_mask(False)
            variables = file[group].variables
            # In the whole study a case keeps its place, which spares reading every id.
            place = self._archive.indexes["case"].get_loc(self.id)
            is_there = along == "case" and variables[along][place : place + 1].tolist() == [key]
            if not len(
                places := [place] if is_there else np.flatnonzero(variables[along][:] == key)
            ):
                raise DepthboundError(
                    f"the archive was rebuilt without case {self.id}; open it again"
                )
            return {
                name: xr.Variable(
                    own.dimensions[1:],
                    own[places[0], *map(slice, shape)],
                    {"long_name": own.long_name},
                )
                for name, shape in shapes.items()
                if (own := variables.get(name)) is not None
            }

    @cached_property
    def _matrices(self) -> dict[str, xr.Variable]:
        empty = arrays_of(self._empty_net())
        return self._read("trajectories", "case", {k: v.shape for k, v in empty.items()})

    @cached_property
    def net(self) -> Net:
        net = self._empty_net()
        for name, view in arrays_of(net).items():
            view[:] = self._matrices[name].values.reshape(view.shape)  # an empty one has any shape
        return net

    @cached_property
    def by_layer(self) -> dict[str, xr.Variable]:
        sizes = {
            name: (self.case.depth + (name not in schema.BY_STEP),) for name in schema.BY_LAYER
        }
        return self._read("trajectories", "case", sizes)

    def _stored_states(self, layers: int) -> dict[str, xr.Variable]:
        points = self.case.samples, self.case.width
        return self._read("trajectories", "case", {"state": (layers, *points), "target": points})

    @cached_property
    def samples(self) -> Samples:
        """The training samples, as the net sees them."""
        if schema.keeps_states(self.case):
            stored = self._stored_states(1)
            return Samples(
                stored["state"].values[0], self.predictor.task.predict(stored["target"].values)
            )
        shapes = {
            "inputs": (self.case.samples, self.case.input_count),
            "label": (self.case.samples,),
        }
        inputs, labels = (each.values for each in self._read("data", "data_id", shapes).values())
        return Samples(inputs, labels.astype(int) if self.facts.classes else labels)

    def _computed_states(self) -> dict[str, tuple]:
        inputs, labels = self.samples
        return {
            "inputs": (("point", "input"), self.net.beside_ramps(inputs)),
            "state": (("layer", "point", "feature"), self.net.states(inputs)),
            "outputs": (("layer", "point", "output"), self.net.outputs_by_layer(inputs)),
            "target": (("point", "output"), self.predictor.task.targets(labels)),
        }

    def arrays(self) -> xr.Dataset:
        arrays = self._matrices | self.by_layer
        for name in arrays.keys() & schema.BY_STEP:
            dimensions = "step", *arrays[name].dims[1:]
            if name == "bias" and self.case.hidden:  # it is as long as A_k, not as the state
                dimensions = "step", "row"
            arrays[name] = xr.Variable(dimensions, arrays[name].values, arrays[name].attrs)
        is_stored, layers = schema.keeps_states(self.case), self.case.depth + 1
        states = self._stored_states(layers) if is_stored else self._computed_states()
        scalars = {k: v.variable for k, v in self.results.coords.items() if not v.dims}
        return xr.Dataset({**arrays, **states}, scalars)


def trajectory(archive: xr.Dataset, case_id: str | xr.DataArray) -> xr.Dataset:
    """One case's arrays, without padding.

    `state` and `distance` run over `layer` 0..N. `weights`, `bias` and `stage_cost` have N entries,
    so they run over `step`.
    """
    return ArchivedCase(archive, case_id).arrays()
