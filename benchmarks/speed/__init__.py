"""Video, requests and training, beside SLEAP, dlib and the last release."""
