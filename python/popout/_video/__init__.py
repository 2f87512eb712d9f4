"""Video file processing on PyAV, for `popout video` and `plan_reframing`.

The pipeline is `reading` (demux, decode, normalize), a renderer (`maps`, `cropping`, `cutout`) and
`writing` or `png_sequence`. Sizes are (width, height) and shapes are (height, width). "Stored" is
the orientation of the coded frames, and "display" is the orientation after the display matrix.
"""
