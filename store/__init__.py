"""What is kept: images, annotations, data sets, model files and job records."""
