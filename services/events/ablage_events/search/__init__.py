"""Lists and finds documents.

`analysis` turns text into lexemes and `entries` stores them. `query` reads what a user typed, `vocabulary` finds the
lexemes that each word stands for, `hits` and `paging` find and order the documents, and `snippets` shows why.
"""
