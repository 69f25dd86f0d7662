"""The file stage: prove that storage holds the bytes that came in."""

from ablage.v1.event_pb2 import DocumentFiled
from ablage_pipeline.stages import Stage
from ablage_pipeline.work import GiveUp, Outcome, Work


class File(Stage):
    def __call__(self, work: Work) -> Outcome:
        document = work.job.document
        sha256 = work.archive.hash_original(document.path)
        if sha256 != document.sha256:
            raise GiveUp("The stored original is not the file that came in. Upload the file again, then reprocess.")
        return Outcome(DocumentFiled(path=document.path, sha256=sha256))
