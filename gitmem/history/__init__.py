"""What git's history offers: who wrote what, earlier versions, undoing, and removing a memory for good."""
