"""One module per subcommand: `popout NAME` runs the function `command` of NAME.py."""

# Defined here so that `popout --help` imports neither the subcommands nor NumPy.
SUMMARIES = {
    "map": "Write saliency maps: 8-bit PNG, or float32 .npy.",
    "mask": "Write foreground masks: white on black, or bool .npy.",
    "cutout": "Remove the background, or replace or blur it.",
    "crop": "Crop to an aspect ratio or a size, guided by saliency.",
    "regions": "Print ranked bounding boxes, one JSON line per image.",
    "video": "Write a video's saliency maps, or overlay, reframe or cut out a video.",
    "evaluate": "Score a method, or precomputed maps, on a data set.",
    "info": "Print the version, instruction set and thread count.",
}
