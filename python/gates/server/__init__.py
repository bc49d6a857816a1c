"""`gates server`: `gates cite` for an editor, as a language server.

`handlers` answers the protocol, and passes all work to the `worker` of a repository, which has a thread to itself. Its
`project` keeps the engine alive, and `documents` converts paths and positions. The other modules each serve some requests.
"""
