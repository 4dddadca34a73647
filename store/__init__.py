"""What is kept: settings, images, annotations, data sets, model files and job records."""
