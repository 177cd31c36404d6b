"""The sizes past which Hive refuses. docs/api.md lists them for users."""

MB = 1024 * 1024

MAX_ARGUMENT_BYTES = 1 * MB
MAX_NESTING = 64
MAX_REPLY_BYTES = 10 * MB
MAX_RESULT_BYTES = 1 * MB
MAX_UPLOAD_BYTES = 25 * MB
MAX_DEFINITION_BYTES = 1 * MB
MAX_STATE_BYTES = 64 * 1024  # Each of: context, agent params, runtime params and metadata.
MAX_CODE_MEMORY_BYTES = 128 * MB
MAX_CALL_SECONDS = 3600
MAX_CALLS_PER_TURN = 128
MAX_CHILD_CALLS = 100
MAX_CHAIN_DEPTH = 5
MAX_IMPORT_OPERATIONS = 5000
APPROVAL_HOURS = 24
MIN_SECRET_LENGTH = 6  # Redacting anything shorter would blank out ordinary text.
