"""Descriptions of image neighbourhoods."""
