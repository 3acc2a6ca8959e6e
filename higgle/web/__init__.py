"""The pages that people use: the operators' console, and the chat."""
