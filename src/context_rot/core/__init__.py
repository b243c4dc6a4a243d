"""The project's vocabulary: plain, immutable values that every stage shares. No I/O."""
