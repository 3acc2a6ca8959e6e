"""What a batch depends on outside its scenario: files, code and the data that plugins read."""
