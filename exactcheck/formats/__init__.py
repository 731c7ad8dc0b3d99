"""Read and write case files, certificates and model files. Trusted."""
