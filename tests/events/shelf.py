"""An archive for search tests: the real store and the real search, without the services around them."""

import hashlib
import uuid

from ablage.v1 import event_pb2 as e
from ablage.v1.document_pb2 import Details
from ablage.v1.search_service_pb2 import ListDocumentsRequest
from ablage_events.search.service import SearchService
from ablage_events.store import Store


class Shelf:
    def __init__(self, engine):
        self.engine, self.store, self.service = engine, Store(engine), SearchService(engine, engine.pool.size())

    def add(self, text="", filename="scan.pdf", invoice=None, **details):
        id = str(uuid.uuid4())
        received = e.DocumentReceived(filename=filename, sha256=hashlib.sha256(id.encode()).hexdigest())
        with self.store.edit(id, create=True) as trail:
            trail.append(received, e.TextExtracted(details=Details(**details), invoice=invoice), text=text)
        return id

    def append(self, id, *events, text=""):
        with self.store.edit(id) as trail:
            trail.append(*events, text=text)

    def correct(self, id, **details):
        self.append(id, e.DocumentCorrected(fields=details, details=Details(**details)))

    def ask(self, q="", **request):
        return self.service.ListDocuments(ListDocumentsRequest(q=q, **request), None)

    def find(self, q="", **request):
        return [document.id for document in self.ask(q, **request).documents]

    def pages(self, q="", **request):
        """The ids on each page, fetched as they are asked for."""
        token = None
        while token != "":
            answer = self.ask(q, page_token=token, **request)
            token = answer.next_page_token
            yield [document.id for document in answer.documents]

    def find_all(self, q="", **request):
        return [id for page in self.pages(q, **request) for id in page]

    def words(self):
        with self.engine.connect() as connection:
            return sorted(connection.exec_driver_sql("SELECT word FROM search_words").scalars())
