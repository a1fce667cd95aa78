"""SensPB: whether some features alone can flip a tree ensemble."""
