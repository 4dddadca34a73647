"""Default models on whole projects, beside a fine-tuned ResNet-50."""
