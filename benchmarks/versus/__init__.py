"""The sections of `python -m benchmarks`: landmark models beside dlib."""
