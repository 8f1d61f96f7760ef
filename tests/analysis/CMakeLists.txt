# Curves and regions
