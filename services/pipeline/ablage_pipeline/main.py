"""Starts a worker for any set of stages."""

import importlib
import threading
from collections.abc import Collection
from functools import partial

from ablage.v1.queue_service_pb2_grpc import QueueServiceStub
from ablage_common import channels, lifecycle
from ablage_common.errors import CannotStart
from ablage_common.server import Server
from ablage_common.stages import STAGES
from ablage_pipeline import scratch
from ablage_pipeline.archive import Archive
from ablage_pipeline.settings import PipelineSettings
from ablage_pipeline.stages import Stage
from ablage_pipeline.worker import Worker

CHECK_SECONDS = 60


def work(names: Collection[str]) -> None:
    if unknown := set(names) - set(STAGES):
        raise CannotStart(f"There is no stage '{min(unknown)}'. The stages are: {', '.join(STAGES)}.")
    settings = PipelineSettings()
    stopping = lifecycle.start("pipeline", settings)
    events = channels.connect(settings.events_address, settings)
    archive = Archive(events, channels.connect(settings.ingest_address, settings))

    with scratch.own_folder(settings.temp_dir) as folder:
        stages = {name: _build(name, settings) for name in names}
        worker = Worker(QueueServiceStub(events), archive, folder, stopping)
        lanes = [threading.Thread(target=worker.serve, args=lane) for lane in _lanes(stages, settings)]
        server = Server(settings, settings.listen, channels.identify_through(events)) if settings.listen else None
        for lane in lanes:
            lane.start()
        for name, stage in stages.items():
            lifecycle.repeat(name, partial(_report, stage, archive), CHECK_SECONDS, stopping)
        if server:
            lifecycle.repeat("health", server.ready_while(archive.ping), CHECK_SECONDS, stopping)
            server.run(stopping)
        lifecycle.await_stop(stopping)
        worker.leases.withdraw_all()
        for lane in lanes:
            lane.join()


def _build(name: str, settings: PipelineSettings) -> Stage:
    """The stage `ocr` is the class `Ocr` in `stages/ocr.py`. A worker loads only the stages that it runs."""
    stage: type[Stage] = getattr(importlib.import_module(f"ablage_pipeline.stages.{name}"), name.capitalize())
    return stage(settings)


def _lanes(stages: dict[str, Stage], settings: PipelineSettings) -> list[tuple[dict[str, Stage], int]]:
    """Slow stages get slots of their own, so that quick work never waits behind a scan or an LLM."""
    # OCR's children take turns among the jobs, page by page. Spare slots let a short scan in beside long ones.
    own_slots = {"ocr": settings.cores + 2} | ({"enrich": settings.llm_concurrency} if settings.llm_url else {})
    lanes = [({name: stages[name]}, slots) for name, slots in own_slots.items() if name in stages]
    if quick := {name: stage for name, stage in stages.items() if name not in own_slots}:
        # They spend about half their time waiting for the other services.
        lanes.append((quick, 2 * settings.cores))
    return lanes


def _report(stage: Stage, archive: Archive) -> None:
    if check := stage.check():
        archive.report(check)
