"""What the dataset classes that come with mmsegmentation 1.2.2 and 0.30.0 set in their code."""

from typing import NamedTuple

from labelguard._config.loading import load_preset


class BuiltIn(NamedTuple):
    """The defaults of one dataset class."""

    img_suffix: str = ".jpg"
    seg_map_suffix: str = ".png"
    reduce_zero_label: bool = False
    names: str = ""
    """The class names, with commas between them."""
    preset: str = ""
    """The preset that has the same class names."""
    has_unlisted_names: bool = False
    needs_list: bool = False

    def class_names(self) -> tuple[str, ...]:
        if self.preset:
            return tuple(load_preset(self.preset).names_by_id())
        return tuple(filter(None, self.names.split(",")))


_VESSELS = "background,vessel"
_AERIAL = "impervious_surface,building,low_vegetation,tree,car,clutter"
_ISAID = (
    "background,ship,store_tank,baseball_diamond,tennis_court,basketball_court,Ground_Track_Field,Bridge,"
    "Large_Vehicle,Small_Vehicle,Helicopter,Swimming_pool,Roundabout,Soccer_ball_field,plane,Harbor"
)
_LIP = (
    "Background,Hat,Hair,Glove,Sunglasses,UpperClothes,Dress,Coat,Socks,Pants,Jumpsuits,Scarf,Skirt,Face,"
    "Left-arm,Right-arm,Left-leg,Right-leg,Left-shoe,Right-shoe"
)
_SYNAPSE = "background,aorta,gallbladder,left_kidney,right_kidney,liver,pancreas,spleen,stomach"

_KEYWORDS = (
    "ann_file backend_args data_prefix data_root filter_cfg ignore_index img_suffix img_suffix2 indices "
    "lazy_init max_refetch metainfo pipeline reduce_zero_label seg_map_suffix serialize_data test_mode"
)

KEYWORDS = frozenset(_KEYWORDS.split())
"""All that a dataset of 1.x takes."""
WRAPPER_KEYWORDS = {
    "ConcatDataset": frozenset(["datasets", "ignore_keys", "lazy_init"]),
    "MultiImageMixDataset": frozenset(["dataset", "pipeline", "skip_type_keys", "lazy_init"]),
    "RepeatDataset": frozenset(["dataset", "times", "lazy_init"]),
}
BASE_CLASSES = ("BaseSegDataset", "BaseCDDataset", "CustomDataset")
BUILT_IN = {
    **dict.fromkeys(BASE_CLASSES, BuiltIn()),
    "ADE20KDataset": BuiltIn(reduce_zero_label=True, preset="ade20k"),
    "BDD100KDataset": BuiltIn(preset="cityscapes"),
    "ChaseDB1Dataset": BuiltIn(".png", "_1stHO.png", names=_VESSELS),
    "CityscapesDataset": BuiltIn("_leftImg8bit.png", "_gtFine_labelTrainIds.png", preset="cityscapes"),
    "COCOStuffDataset": BuiltIn(".jpg", "_labelTrainIds.png", preset="coco-stuff"),
    "DarkZurichDataset": BuiltIn("_rgb_anon.png", "_gt_labelTrainIds.png", preset="cityscapes"),
    "DRIVEDataset": BuiltIn(".png", "_manual1.png", names=_VESSELS),
    "FaceOccludedDataset": BuiltIn(names="background,face"),
    "HRFDataset": BuiltIn(".png", names=_VESSELS),
    "iSAIDDataset": BuiltIn(".png", "_instance_color_RGB.png", names=_ISAID),
    "ISPRSDataset": BuiltIn(".png", reduce_zero_label=True, names=_AERIAL),
    "LEVIRCDDataset": BuiltIn(".png", names="background,changed"),
    "LIPDataset": BuiltIn(names=_LIP),
    "LoveDADataset": BuiltIn(".png", reduce_zero_label=True, preset="loveda"),
    "MapillaryDataset_v1": BuiltIn(preset="mapillary"),
    "MapillaryDataset_v2": BuiltIn(preset="mapillary-v2"),
    "NightDrivingDataset": BuiltIn("_leftImg8bit.png", "_gtCoarse_labelTrainIds.png", preset="cityscapes"),
    "PascalContextDataset": BuiltIn(has_unlisted_names=True),
    "PascalContextDataset59": BuiltIn(reduce_zero_label=True, has_unlisted_names=True),
    "PascalVOCDataset": BuiltIn(preset="voc", needs_list=True),
    "PotsdamDataset": BuiltIn(".png", reduce_zero_label=True, names=_AERIAL),
    "REFUGEDataset": BuiltIn(".png", names="background,Optic Cup,Optic Disc"),
    "STAREDataset": BuiltIn(".png", ".ah.png", names=_VESSELS),
    "SynapseDataset": BuiltIn(names=_SYNAPSE),
}
