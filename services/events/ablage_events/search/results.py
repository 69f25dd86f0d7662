"""Reads the documents of one page of hits, each with the passage that matched."""

from collections.abc import Mapping, Sequence
from uuid import UUID

from sqlalchemy import Connection, text

from ablage.v1.document_pb2 import Document
from ablage.v1.state_pb2 import State
from ablage_events.search import snippets
from ablage_events.search.query import Clause, Term
from ablage_events.search.snippets import Sought
from ablage_events.search.vocabulary import Lexemes, Meaning

_STATES = text("SELECT id, state FROM documents WHERE id = ANY (:ids)")

# The text stays in the database, which sends only the first passage with the most matches. Most texts have just one.
_STATES_AND_PASSAGES = """
    SELECT id, state, place[1], substr(text, place[2] + 1, place[3] - place[2])
    FROM documents JOIN search_entries ON document_id = id LEFT JOIN texts USING (document_id) LEFT JOIN LATERAL (
        SELECT CAST(string_to_array(split_part(line, ' ', 1), ':') AS int[]) AS place
        FROM string_to_table(passages, E'\\n') WITH ORDINALITY AS passage (line, number)
        ORDER BY CASE WHEN octet_length(line) < octet_length(passages)
            THEN {matches} END DESC, number
        LIMIT 1
    ) AS best ON true
    WHERE id = ANY (:ids)
"""


def sought(clauses: Sequence[Clause], meanings: Mapping[Term, Meaning]) -> list[Sought]:
    wanted = [clause for clause in clauses if not clause.excluded]
    return [Sought(Lexemes(), clause.phrase) for clause in wanted if clause.phrase] + [
        Sought(meanings[term].wide) for clause in wanted if not clause.phrase for term in clause.terms
    ]


def documents(connection: Connection, ids: Sequence[UUID], wanted: Sequence[Sought]) -> list[Document]:
    needles = {f"needles{number}": one.needles for number, one in enumerate(wanted)}
    matches = " + ".join(
        f"CAST(EXISTS (SELECT FROM unnest(CAST(:{name} AS text[])) AS needle WHERE strpos(line, needle) > 0) AS int)"
        for name in needles
    )
    statement = text(_STATES_AND_PASSAGES.format(matches=matches)) if wanted else _STATES
    found = {}
    for document_id, state, *passage in connection.execute(statement, {"ids": list(ids), **needles}):
        document = found[document_id] = State.FromString(state).document
        if wanted:
            page, text_of_page = passage
            document.snippet.CopyFrom(snippets.snippet(page or 1, text_of_page or document.summary, wanted))
            # paperless-ngx exports a text without its page breaks, so all of it passes for the first page.
            if document.source.kind == "paperless" and document.snippet.page == 1 and document.page_count != 1:
                document.snippet.page = 0
    return [found[document_id] for document_id in ids]
