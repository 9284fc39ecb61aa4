"""What leaves a project and what enters it: exports, packs and merges."""
