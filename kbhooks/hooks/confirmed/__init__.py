"""The human outranks the agent: the question before a confirmed record changes, and the report after."""
