"""Files and URLs to cases, and benchmark files to benchmarks."""
