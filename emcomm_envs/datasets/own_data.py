"""A world from your own videos or images, with their properties or classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from emcomm_envs.checks import check_count
from emcomm_envs.datasets.backbones import Backbone, Encoder, load_backbone
from emcomm_envs.datasets.features.extraction import extract, stack_features
from emcomm_envs.datasets.pictures import Views, clip_pixels, pixel_side
from emcomm_envs.datasets.reading.class_folders import read_class_folders
from emcomm_envs.datasets.reading.classes import class_columns, read_columns
from emcomm_envs.datasets.reading.clip_folder import ClipFolder, folded
from emcomm_envs.datasets.reading.properties import find_group, measured_columns, read_properties
from emcomm_envs.datasets.reading.property_table import read_property_table
from emcomm_envs.datasets.reading.table import Table
from emcomm_envs.datasets.reading.videos import (
    VIDEO_MODEL_FRAMES,
    VideoClip,
    check_clips,
    check_frames,
    clip_features,
)
from emcomm_envs.worlds.attributes import class_attribute
from emcomm_envs.worlds.labels import Labels, label, labels_of
from emcomm_envs.worlds.repeats import first_equal_rows, joined
from emcomm_envs.worlds.simulated import DEFAULT_BACKBONE
from emcomm_envs.worlds.splits import group_folds
from emcomm_envs.worlds.storage import blamed_on
from emcomm_envs.worlds.world import FeatureTable

IMAGE_MODEL_FRAMES = 8
MAX_VIEWS = 64


def world_from_clips(
    folder: str | Path,
    table: str | Path | None = None,
    backbone: str | Path | Encoder | Backbone = DEFAULT_BACKBONE,
    *,
    columns: Sequence[str] = (),
    group: str | None = None,
    independent: bool = False,
    frames: int | None = None,
    views: int | None = None,
    clip_column: str | None = None,
    decimal: str | None = None,
    device: str | None = None,
) -> FeatureTable:
    """Check a folder of clips against their table, and extract their features. A rerun resumes.

    Args:
        folder: Holds the videos or the images, at any depth.
        table: A CSV or Excel file with a header, and a row for each clip that names its file.
            Without one, any subfolders are the attribute ``"class"``.
        backbone: A model's name or folder, a function from frames to features, or ``"pixels"``.
        columns: The attributes; by default every column of numbers but ids, or else the classes.
        group: The column that names each clip's object, if the table leaves that open.
        independent: Every clip shows another object, whatever the table suggests.
        frames: Evenly spaced frames a clip; by default 8, or 16 for a video model.
        views: Make a picture's frames this many crops of it, for ``perspectives="frames"``.
        clip_column: The column that names the files, if several could.
        decimal: ``"."`` or ``","``, if the numbers leave it open.
        device: Where the backbone runs; by default a GPU if there is one.

    >>> from pathlib import Path
    >>> from PIL import Image
    >>> Path("greys").mkdir()
    >>> for level in range(20):
    ...     Image.new("L", (8, 8), 10 * level).save(f"greys/{level}.png")
    >>> len(world_from_clips("greys", backbone="pixels").labels)
    20
    """
    check_frames(frames)
    data = read_own_data(folder, table, columns, group, clip_column, decimal, independent)
    data.check_views(views, frames)
    return data.world(pixel_side(backbone) or load_backbone(backbone, device), frames, views)


@dataclass(frozen=True)
class OwnData:
    """Clips and labels that have passed every check."""

    clips: list[VideoClip]
    labels: Labels
    group: str | None
    """The column whose objects are held out whole."""
    compared: bool
    """Whether the attributes are properties to compare. If not, they are classes, or are none."""
    left_out: Sequence[Path] = ()
    """The files that are no clips, if no table says which are."""

    def default_frames(self, video_model: bool) -> int:
        longest = max(clip.length for clip in self.clips)
        return min(longest, VIDEO_MODEL_FRAMES if video_model else IMAGE_MODEL_FRAMES)

    def check_views(self, views: int | None, frames: int | None) -> None:
        if views is not None:
            check_count("views", views, least=2, most=MAX_VIEWS)
            if frames or self.clips[0].length > 1:
                raise ValueError("views are made of still pictures, and take the place of frames.")

    def world(
        self, backbone: Backbone | int, frames: int | None = None, views: int | None = None
    ) -> FeatureTable:
        """A number in place of a backbone asks for the pixels, at so many a side."""
        features: NDArray[np.uint8] | NDArray[np.float32]
        if isinstance(backbone, int):
            if views:
                raise ValueError('Pixels need no stored views. Use perspectives="augmented".')
            features = clip_pixels(self.clips, frames or self.default_frames(False), backbone)
        elif views:
            if backbone.video:
                raise ValueError("Views need an image backbone, but this one is a video model.")
            entries = extract([Views(clip, views) for clip in self.clips], backbone)
            features = stack_features(entries, [clip.path for clip in self.clips])
        else:
            backbone.check_frames(frames)
            frames = frames or self.default_frames(backbone.video)
            features = clip_features(self.clips, backbone, frames)
        if self.compared:
            return FeatureTable(self.labels, features)
        # Files that differ only in their metadata are copies too.
        return FeatureTable(_keeping_together(self.labels, first_equal_rows(features)), features)

    def stand_in(self, frames: int | None = None) -> FeatureTable:
        """A world with these labels, in which to check a game before any features exist."""
        steps = frames or self.default_frames(video_model=True)
        rows = _first_copies(self.clips).astype(np.float32)[:, None, None].repeat(steps, axis=1)
        return FeatureTable(self.labels, rows)


def read_own_data(
    folder: str | Path,
    table: str | Path | None = None,
    columns: Sequence[str] = (),
    group: str | None = None,
    clip_column: str | None = None,
    decimal: str | None = None,
    independent: bool = False,
    *,
    compared: bool | None = None,
    needed: Sequence[str] = (),
) -> OwnData:
    """Find every mistake that can be found without a backbone, the quickest first.

    Args:
        compared: Whether the game compares properties; by default if the table has some.
        needed: Columns that any other game names, and that are therefore read too.
    """
    if independent and group is not None:
        raise ValueError("Give --group or --independent, not both.")
    folder, columns = Path(folder).expanduser(), [columns] if isinstance(columns, str) else columns
    if table is None:
        if compared or columns or group or clip_column or decimal:
            raise ValueError(
                "A comparison needs a table, as do --columns, --group, --clip-column and --decimal."
            )
        return _read_folder(folder)
    sheet, paths = read_property_table(Path(table).expanduser(), ClipFolder(folder), clip_column)
    if compared is None:
        compared = _has_properties(sheet, columns, group, decimal)
    if compared:
        properties = read_properties(sheet, columns, group, decimal)
    else:
        names = [*(columns or class_columns(sheet, group)), *needed]
        attributes = read_columns(sheet, names, decimal)
        # Rows that share a class need not show one object, so only a column's name can tell.
        properties = dict.fromkeys(["", *attributes], np.arange(len(paths), dtype=float))
    if group is None and not independent:
        group = find_group(sheet, properties)
    objects = None if group is None else sheet.words(group)
    with blamed_on(sheet.path):
        if compared:
            labels = _splittable(label(properties, objects))
        else:
            labels = labels_of(attributes, objects, count=len(paths))
    clips = _clips_of_one_kind(paths, [sheet.place(row) for row in sheet.rows])
    copies = _first_copies(clips)
    labels = _keeping_together(labels, copies)
    if compared and (repeated := len(clips) - len(np.unique(copies))):
        with blamed_on(f"{sheet.path}, in which {repeated} files are copies"):
            _splittable(labels)
    return OwnData(clips, labels, group and folded(group), compared)


def _read_folder(folder: Path) -> OwnData:
    paths, classes, others = read_class_folders(folder)
    clips = _clips_of_one_kind(paths, [])
    labels = labels_of({"class": class_attribute(classes)} if classes else {}, count=len(clips))
    return OwnData(clips, _keeping_together(labels, _first_copies(clips)), None, False, others)


def _has_properties(
    sheet: Table, columns: Sequence[str], group: str | None, decimal: str | None
) -> bool:
    """A table with neither properties nor classes counts too, so that it is refused."""
    if columns:
        return all(map(sheet.is_numeric, columns))
    return bool(measured_columns(sheet, group, decimal)) or not class_columns(sheet, group)


def _first_copies(clips: Sequence[VideoClip]) -> NDArray[np.int64]:
    first_rows: dict[str, int] = {}
    return np.array([first_rows.setdefault(clip.content, row) for row, clip in enumerate(clips)])


def _keeping_together(labels: Labels, copies: NDArray[np.int64]) -> Labels:
    """With the copies of a picture on one side of the split."""
    members = np.arange(len(labels)) if labels.groups is None else labels.groups
    if (members == members[copies]).all():
        return labels
    groups = joined(members, copies)
    return replace(labels, held_out=group_folds(groups), groups=groups)


def _clips_of_one_kind(paths: list[Path], places: list[str]) -> list[VideoClip]:
    clips = check_clips(paths, places)
    stills = np.array([clip.length == 1 for clip in clips])
    if stills.any() and not stills.all():
        still, video = stills.argmax(), stills.argmin()
        place = f"{places[still]}: " if places else ""
        raise ValueError(
            f"{place}{paths[still]} is a single picture, but {paths[video]} is a video. "
            "The clips must be all of one kind."
        )
    return clips


def _splittable(labels: Labels) -> Labels:
    for split in ("test", "train"):
        values = labels.values[labels.split(split, fold=0).own]
        for name, column in zip(labels.attributes, values.T, strict=True):
            if len(np.unique(column)) < 2:
                raise ValueError(
                    f"Too little data to split: {len(column)} of the {len(labels)} rows fall in "
                    f"the {split} split, and no two of them differ in {name}. A fifth of the rows "
                    "or groups is held out, so ten with different values are enough."
                )
    return labels
