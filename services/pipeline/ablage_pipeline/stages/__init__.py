"""The stages. Each is a class that is built once from the settings and then called with one job's work at a time."""

from ablage.v1.status_service_pb2 import Check
from ablage_pipeline.settings import PipelineSettings
from ablage_pipeline.work import Outcome, Work


class Stage:
    """Its instances are called from several threads at once."""

    def __init__(self, settings: PipelineSettings) -> None:
        """Raise CannotStart when a tool or a language is missing."""
        self.settings = settings

    def __call__(self, work: Work) -> Outcome:
        raise NotImplementedError

    def check(self) -> Check | None:
        """How the stage's tools are doing, for `ablage doctor`. Asked for at the start and then every minute."""
        return None
