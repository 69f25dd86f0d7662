"""Lists and finds documents.

Writing: `analysis`, with `figures` and `compounds`, turns text into lexemes, `indexing` makes an entry of them, and
`entries` stores it.

Reading, from `service`: `query` reads what was typed and `selection` the filters. `vocabulary`, with `morphology` and
`loosening`, says which lexemes each word stands for, and `ranking` writes them as tsqueries. `hits` and `paging` find
and order the documents, and `results` reads them with their `snippets`.
"""
