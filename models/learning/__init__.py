"""What every kind of model learns with: training sets, folds, augmentation and regression."""
