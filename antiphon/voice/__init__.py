"""Who speaks when: detection, recognition, turn-taking, synthesis and playout."""
