"""What a memory is and how it is written as Markdown. Nothing here touches a store."""
