version: v2
lint:
  use:
    - STANDARD
    - COMMENT_ENUM
    - COMMENT_RPC
    - COMMENT_SERVICE
  # AppendEach takes and gives the messages of Append.
  ignore_only:
    RPC_REQUEST_RESPONSE_UNIQUE: [ablage/v1/event_store_service.proto]
    RPC_REQUEST_STANDARD_NAME: [ablage/v1/event_store_service.proto]
    RPC_RESPONSE_STANDARD_NAME: [ablage/v1/event_store_service.proto]
