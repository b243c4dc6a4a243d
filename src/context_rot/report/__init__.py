"""The report, and its forms: JSON, Markdown, HTML, JUnit and the terminal."""
