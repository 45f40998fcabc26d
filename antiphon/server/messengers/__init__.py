"""What all messengers share: storing what comes, answering it once, and sending in order through the queue."""
