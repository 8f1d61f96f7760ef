#pragma once

#include "dicom/attributes.hpp"

// The standard attributes that Lamina reads.
namespace lamina::detail::tag {

inline constexpr Attribute character_set{0x00080005, "Specific Character Set"};
inline constexpr Attribute image_type{0x00080008, "Image Type"};
inline constexpr Attribute instance_uid{0x00080018, "SOP Instance UID"};
inline constexpr Attribute study_date{0x00080020, "Study Date"};
inline constexpr Attribute series_date{0x00080021, "Series Date"};
inline constexpr Attribute acquisition_date{0x00080022, "Acquisition Date"};
inline constexpr Attribute series_time{0x00080031, "Series Time"};
inline constexpr Attribute acquisition_time{0x00080032, "Acquisition Time"};
inline constexpr Attribute modality{0x00080060, "Modality"};
inline constexpr Attribute time_zone{0x00080201, "Timezone Offset From UTC"};
inline constexpr Attribute series_description{0x0008103E, "Series Description"};
inline constexpr Attribute frame_type{0x00089007, "Frame Type"};
inline constexpr Attribute patient_name{0x00100010, "Patient's Name"};
inline constexpr Attribute patient_id{0x00100020, "Patient ID"};
inline constexpr Attribute weight{0x00101030, "Patient's Weight"};
inline constexpr Attribute slice_thickness{0x00180050, "Slice Thickness"};
inline constexpr Attribute echo_time{0x00180081, "Echo Time"};
inline constexpr Attribute inversion_time{0x00180082, "Inversion Time"};
inline constexpr Attribute echo_number{0x00180086, "Echo Number"};
inline constexpr Attribute slice_spacing{0x00180088, "Spacing Between Slices"};
inline constexpr Attribute trigger_time{0x00181060, "Trigger Time"};
inline constexpr Attribute injection_time{0x00181072, "Radiopharmaceutical Start Time"};
inline constexpr Attribute dose{0x00181074, "Radionuclide Total Dose"};
inline constexpr Attribute half_life{0x00181075, "Radionuclide Half Life"};
inline constexpr Attribute injection_date_time{0x00181078, "Radiopharmaceutical Start DateTime"};
inline constexpr Attribute imager_pixel_spacing{0x00181164, "Imager Pixel Spacing"};
inline constexpr Attribute effective_echo_time{0x00189082, "Effective Echo Time"};
inline constexpr Attribute b_value{0x00189087, "Diffusion b-value"};
inline constexpr Attribute echo_group{0x00189114, "MR Echo Sequence"};
inline constexpr Attribute diffusion_group{0x00189117, "MR Diffusion Sequence"};
inline constexpr Attribute cardiac_group{0x00189118, "Cardiac Synchronization Sequence"};
inline constexpr Attribute frame_type_group{0x00189226, "MR Image Frame Type Sequence"};
inline constexpr Attribute series_uid{0x0020000E, "Series Instance UID"};
inline constexpr Attribute acquisition_number{0x00200012, "Acquisition Number"};
inline constexpr Attribute instance_number{0x00200013, "Instance Number"};
inline constexpr Attribute position{0x00200032, "Image Position (Patient)"};
inline constexpr Attribute orientation{0x00200037, "Image Orientation (Patient)"};
inline constexpr Attribute frame_of_reference{0x00200052, "Frame of Reference UID"};
inline constexpr Attribute temporal_position{0x00200100, "Temporal Position Identifier"};
inline constexpr Attribute stack_id{0x00209056, "Stack ID"};
inline constexpr Attribute content_group{0x00209111, "Frame Content Sequence"};
inline constexpr Attribute position_group{0x00209113, "Plane Position Sequence"};
inline constexpr Attribute orientation_group{0x00209116, "Plane Orientation Sequence"};
inline constexpr Attribute temporal_index{0x00209128, "Temporal Position Index"};
inline constexpr Attribute trigger_delay{0x00209153, "Nominal Cardiac Trigger Delay Time"};
inline constexpr Attribute samples_per_pixel{0x00280002, "Samples per Pixel"};
inline constexpr Attribute photometric{0x00280004, "Photometric Interpretation"};
inline constexpr Attribute planar{0x00280006, "Planar Configuration"};
inline constexpr Attribute frame_count{0x00280008, "Number of Frames"};
inline constexpr Attribute rows{0x00280010, "Rows"};
inline constexpr Attribute columns{0x00280011, "Columns"};
inline constexpr Attribute pixel_spacing{0x00280030, "Pixel Spacing"};
inline constexpr Attribute corrections{0x00280051, "Corrected Image"};
inline constexpr Attribute bits_allocated{0x00280100, "Bits Allocated"};
inline constexpr Attribute bits_stored{0x00280101, "Bits Stored"};
inline constexpr Attribute high_bit{0x00280102, "High Bit"};
inline constexpr Attribute is_signed{0x00280103, "Pixel Representation"};
inline constexpr Attribute padding_value{0x00280120, "Pixel Padding Value"};
inline constexpr Attribute window_center{0x00281050, "Window Center"};
inline constexpr Attribute window_width{0x00281051, "Window Width"};
inline constexpr Attribute intercept{0x00281052, "Rescale Intercept"};
inline constexpr Attribute slope{0x00281053, "Rescale Slope"};
inline constexpr Attribute rescale_type{0x00281054, "Rescale Type"};
inline constexpr Attribute red_palette_descriptor{0x00281101, "Palette Color Lookup Table Descriptor"};
inline constexpr Attribute red_palette{0x00281201, "Palette Color Lookup Table Data"};
inline constexpr Attribute segmented_red_palette{0x00281221, "Segmented Palette Color Lookup Table Data"};
inline constexpr Attribute modality_lut{0x00283000, "Modality LUT Sequence"};
inline constexpr Attribute measures_group{0x00289110, "Pixel Measures Sequence"};
inline constexpr Attribute window_group{0x00289132, "Frame VOI LUT Sequence"};
inline constexpr Attribute rescale_group{0x00289145, "Pixel Value Transformation Sequence"};
inline constexpr Attribute radiopharmaceutical{0x00540016, "Radiopharmaceutical Information Sequence"};
inline constexpr Attribute detectors{0x00540022, "Detector Information Sequence"};
inline constexpr Attribute slice_count{0x00540081, "Number of Slices"};
inline constexpr Attribute pet_units{0x00541001, "Units"};
inline constexpr Attribute suv_type{0x00541006, "SUV Type"};
inline constexpr Attribute decay_correction{0x00541102, "Decay Correction"};
inline constexpr Attribute segmentation_type{0x00620001, "Segmentation Type"};
inline constexpr Attribute segments{0x00620002, "Segment Sequence"};
inline constexpr Attribute segment_number{0x00620004, "Segment Number"};
inline constexpr Attribute segment_label{0x00620005, "Segment Label"};
inline constexpr Attribute segment_group{0x0062000A, "Segment Identification Sequence"};
inline constexpr Attribute referenced_segment{0x0062000B, "Referenced Segment Number"};
inline constexpr Attribute segment_color{0x0062000D, "Recommended Display CIELab Value"};
inline constexpr Attribute largest_fraction{0x0062000E, "Maximum Fractional Value"};
inline constexpr Attribute dose_units{0x30040002, "Dose Units"};
inline constexpr Attribute frame_offsets{0x3004000C, "Grid Frame Offset Vector"};
inline constexpr Attribute dose_scaling{0x3004000E, "Dose Grid Scaling"};
inline constexpr Attribute shared_groups{0x52009229, "Shared Functional Groups Sequence"};
inline constexpr Attribute frame_groups{0x52009230, "Per-frame Functional Groups Sequence"};

}  // namespace lamina::detail::tag
