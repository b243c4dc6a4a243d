"""Markdown as a reader gets it."""

from html.parser import HTMLParser

from markdown_it import MarkdownIt

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


class Rendered(HTMLParser):
    """Fails on an element that is closed out of turn, or never."""

    def __init__(self, source):
        super().__init__()
        self.tags = []
        self.links = []
        self._texts = []
        self._open = []
        self.feed(_PARSER.render(source))
        self.close()
        assert not self._open

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self._open.append(tag)
        self.links += [value for name, value in attrs if name in ("href", "src")]

    def handle_endtag(self, tag):
        assert self._open.pop() == tag

    def handle_comment(self, data):
        self.tags.append("!--")

    def handle_data(self, data):
        self._texts.append((data, tuple(self._open)))

    def inside(self, tag):
        return [text for text, parents in self._texts if tag in parents]

    def outside(self, *tags):
        return "".join(text for text, parents in self._texts if not set(tags) & set(parents))

    @property
    def text(self):
        return self.outside()

    @property
    def unfolded(self):
        """What shows before any click, less the chart's source."""
        return self.outside("details", "pre")
