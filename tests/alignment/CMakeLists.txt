# Alignment
