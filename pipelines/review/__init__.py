"""Work that sets labels beside each other and beside scores: sampling, invitations, agreement."""
