"""Language-model steering in the manner of AxBench, and what it costs in speed."""
