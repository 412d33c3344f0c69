"""What can be learned from prompts, tool calls and the working tree, with no model. Nothing here touches a store."""
