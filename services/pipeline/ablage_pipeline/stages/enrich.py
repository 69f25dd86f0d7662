"""The enrich stage: have an LLM describe the document, if one is set."""

from ablage.v1.event_pb2 import EnrichmentSkipped
from ablage_pipeline.stages import Stage
from ablage_pipeline.work import Outcome, Work


class Enrich(Stage):
    def __call__(self, work: Work) -> Outcome:
        return Outcome(EnrichmentSkipped(reason="No LLM is set. Set ABLAGE_LLM_URL and ABLAGE_LLM_MODEL to use one."))
