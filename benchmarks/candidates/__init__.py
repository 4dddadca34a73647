"""Candidates: the experiments of Kamarainen and Ilonen, and what trained models give."""
