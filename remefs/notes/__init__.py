"""Pure text: encodings, frontmatter, dates, links and passages. Nothing here touches a disk."""
