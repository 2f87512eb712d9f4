"""Linear FFmpeg filter graphs."""

from collections.abc import Sequence
from contextlib import suppress
from typing import cast

import av
from av.filter import Graph


class FilterChain[Frame: (av.VideoFrame, av.AudioFrame)]:
    """`filters`, each "name=options", in series. The graph is rebuilt if the format changes."""

    def __init__(self, *filters: str) -> None:
        self._filters = filters
        self._sources: list[str] = []
        self._graph: Graph | None = None

    def __call__(self, *inputs: Frame) -> list[Frame]:
        """Push one frame to each input of the first filter, and return the available output."""
        flushed: list[Frame] = []
        sources = [_format_source_filter(frame) for frame in inputs]
        if self._graph is None or sources != self._sources:
            flushed = self.flush()
            self._graph, self._sources = _build_graph(sources, self._filters), sources
        for index, frame in enumerate(inputs):
            self._graph.push(frame, index)
        return flushed + self._pull_frames(self._graph)

    def flush(self) -> list[Frame]:
        """Signal the end of the input, and return the buffered frames."""
        graph, self._graph = self._graph, None
        if graph is None:
            return []
        graph.push(None)
        return self._pull_frames(graph)

    def _pull_frames(self, graph: Graph) -> list[Frame]:
        frames = []
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                frames.append(cast("Frame", graph.pull()))
        return frames


def _format_source_filter(frame: av.VideoFrame | av.AudioFrame) -> str:
    if isinstance(frame, av.AudioFrame):
        return (
            f"abuffer=time_base={frame.time_base}:sample_rate={frame.rate}"
            f":sample_fmt={frame.format.name}:channel_layout={frame.layout.name}"
        )
    return (
        f"buffer=time_base={frame.time_base}:video_size={frame.width}x{frame.height}"
        f":pix_fmt={frame.format.name}:colorspace={frame.colorspace}:range={frame.color_range}"
    )


def _build_graph(sources: Sequence[str], filters: Sequence[str]) -> Graph:
    graph = Graph()
    graph.threads = 1
    sink = sources[0].replace("buffer", "buffersink").partition("=")[0]
    nodes = [graph.add(*text.split("=", 1)) for text in (*sources, *filters, sink)]
    chain = nodes[len(sources) :]
    for index in range(len(sources)):
        nodes[index].link_to(chain[0], 0, index)
    graph.link_nodes(*chain).configure()
    return graph
