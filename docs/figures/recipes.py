"""Draw the images of docs/recipes.md: python docs/figures/recipes.py docs/figures"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import popout

EXAMPLES = Path(__file__).parents[2] / "examples"
GAP, CAPTION_HEIGHT = 8, 24


def open_example(name):
    return Image.open(EXAMPLES / f"{name}.jpg")


def make_contact_sheet(tiles, height):
    """Captioned images side by side, each scaled to `height`."""
    scaled = {
        caption: tile.resize((tile.width * height // tile.height, height), Image.Resampling.LANCZOS)
        for caption, tile in tiles.items()
    }
    width = sum(tile.width + GAP for tile in scaled.values()) - GAP
    sheet, left = Image.new("RGB", (width, height + CAPTION_HEIGHT), "white"), 0
    for caption, tile in scaled.items():
        sheet.paste(tile, (left, 0), tile.convert("RGBA"))
        center = left + tile.width / 2, height + CAPTION_HEIGHT / 2
        ImageDraw.Draw(sheet).text(center, caption, "black", ImageFont.load_default(14), "mm")
        left += tile.width + GAP
    return sheet


def draw_thumbnails():
    photo = open_example("astronaut")
    x, y = np.multiply(popout.focal_point(photo), photo.size)
    annotated = photo.copy()
    ImageDraw.Draw(annotated).circle((x, y), 14, outline="cyan", width=6)
    tiles = {
        "focal_point": annotated,
        "16:9, center crop": photo.crop(popout.crop_box(photo, 16 / 9, saliency=[[0]])),
        "16:9, crop_box": photo.crop(popout.crop_box(photo, 16 / 9)),
        "9:16": photo.crop(popout.crop_box(photo, 9 / 16)),
        "avatar": popout.thumbnail(photo, (340, 340), focus="head", round=True),
    }
    return make_contact_sheet(tiles, 170)


def draw_cutouts():
    photo = open_example("coffee")
    tiles = {
        "photo": photo,
        "mask": Image.fromarray(popout.mask(photo)).convert("L"),
        "cutout": Image.fromarray(popout.cutout(photo, background="lightblue")),
    }
    return make_contact_sheet(tiles, 190)


def draw_page():
    """A fictional shop page."""
    sheet = Image.new("RGB", (800, 1000), "white")
    draw = ImageDraw.Draw(sheet)
    draw.rectangle((0, 0, 800, 60), "#eeeeee")
    draw.text((40, 20), "Menu      Beans      Visit", "#666666", ImageFont.load_default(20))
    draw.text((40, 130), "Fresh coffee,\nevery morning", "#222222", ImageFont.load_default(44))
    draw.rounded_rectangle((40, 280, 230, 335), 12, "#1a8f4c")
    draw.text((72, 294), "Order now", "white", ImageFont.load_default(26))
    sheet.paste(open_example("coffee").resize((360, 240)), (400, 110))
    sheet.paste(open_example("cat").resize((300, 200)), (40, 480))
    text = "Roasted in small batches and ground to order.\n"
    draw.text((380, 480), text * 8, "#888888", ImageFont.load_default(18), spacing=8)
    draw.text((40, 780), text * 5, "#888888", ImageFont.load_default(18), spacing=8)
    return sheet


def draw_heat_map():
    design = draw_page()
    screen_count = design.height / (design.width * 9 / 16)
    saliency = popout.attention(
        design, work_pixels=round(12_288 * screen_count), blur=0.025 / screen_count**0.5
    )
    return make_contact_sheet(
        {"design": design, "attention": Image.fromarray(popout.overlay(design, saliency))}, 340
    )


def draw_defect():
    """A drawn twill, with a length of one thread that is not woven in, and a spot of oil."""
    rows, columns = np.indices((480, 480))
    weft_on_top = (rows // 3 + columns // 3) % 4 == 0
    weft_on_top[150:153, 90:330] = True
    oil = np.exp(-((rows - 340) ** 2 + (columns - 360) ** 2) / 9**2)
    shading = np.random.default_rng(0).normal(1, 0.12, oil.shape) - 0.4 * oil
    yarn = np.where(weft_on_top[..., None], (170, 180, 195), (60, 85, 130))
    cloth = (yarn * shading[..., None]).clip(0, 255).astype(np.uint8)
    scores = popout.density(
        cloth, patch_size=3, scales=(1, 0.5, 0.25, 0.125), center_sigma=None, normalize=False
    )
    annotated = Image.fromarray(cloth)
    for box, _ in popout.regions(cloth, saliency=scores, threshold=2.5):
        ImageDraw.Draw(annotated).rectangle(box, outline="red", width=4)
    saliency = popout.overlay(cloth, scores / scores.max())
    tiles = {
        "cloth": Image.fromarray(cloth),
        "density": Image.fromarray(saliency),
        "regions": annotated,
    }
    return make_contact_sheet(tiles, 240)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    directory = parser.parse_args().directory
    for draw in (draw_thumbnails, draw_cutouts, draw_heat_map, draw_defect):
        draw().save(
            directory / f"{draw.__name__.replace('draw', 'recipe').replace('_', '-')}.jpg",
            quality=82,
        )


if __name__ == "__main__":
    main()
