#include <itkImageRegionIteratorWithIndex.h>

#include "lamina/itk.hpp"
#include "support/support.hpp"

namespace lamina::test {
namespace {

using Volume = itk::Image<short, 3>;
using Picture = itk::Image<short, 2>;

// Oblique, left-handed, and with a region that does not begin at 0.
Volume::Pointer oblique_volume() {
  auto image = Volume::New();
  image->SetRegions(Volume::RegionType({{2, -1, 5}}, {{4, 3, 3}}));
  image->SetSpacing(std::array{0.5, 0.75, 2.0}.data());
  image->SetOrigin(std::array{-100.0, 20.0, 3.0}.data());
  const std::array rows{0.6, 0.0, 0.8, 0.8, 0.0, -0.6, 0.0, -1.0, 0.0};
  image->SetDirection(Volume::DirectionType(vnl_matrix<double>(rows.data(), 3, 3)));
  image->Allocate();
  for (short i = 0; i < 36; ++i) image->GetBufferPointer()[i] = i;
  return image;
}

template <class Image>
void expect_same_values_in_same_places(const Image& image, const Stack& stack) {
  const Snapshot snapshot = stack.snapshot();
  for (itk::ImageRegionConstIteratorWithIndex<Image> at(&image, image.GetBufferedRegion()); !at.IsAtEnd(); ++at) {
    typename Image::PointType p;
    image.TransformIndexToPhysicalPoint(at.GetIndex(), p);
    const Index voxel = snapshot.placement().voxel_at({p[0], p[1], p[2]}).value();
    EXPECT_LT(length(snapshot.placement().voxel_center_mm(voxel) - Vec3{p[0], p[1], p[2]}), 1e-9);
    EXPECT_EQ(snapshot.value(voxel), at.Get());
  }
}

std::vector<int> changed_slices(const Stack& stack, Version since) {
  std::vector<int> slices;
  for (const Region& region : stack.snapshot().changes_since(since)) slices.push_back(region.z);
  return slices;
}

TEST(ItkStack, IsTheImagesOwnBufferWhereItkPutsItAndOutlivesTheImage) {
  Volume::Pointer image = oblique_volume();
  const Stack stack = ItkStack(image).current();
  EXPECT_EQ(stack.snapshot().slices()[1].data, image->GetBufferPointer() + 12);
  expect_same_values_in_same_places(*image, stack);
  const Volume::PixelContainer* buffer = image->GetPixelContainer();
  image = nullptr;
  EXPECT_EQ(buffer->GetReferenceCount(), 1);
  EXPECT_EQ(stack.snapshot().value({3, 2, 2}), 35);
}

TEST(ItkStack, ALoneSliceKeepsTheDirectionOfItsThirdAxis) {
  const Volume::Pointer image = Volume::New();
  image->SetRegions(Volume::SizeType{{2, 2, 1}});
  Volume::DirectionType direction = image->GetDirection();
  direction(2, 2) = -1;
  image->SetDirection(direction);
  image->Allocate(true);
  EXPECT_EQ(to_itk_image<float>(ItkStack(image).current())->GetDirection(), direction);
}

TEST(ItkStack, FollowsModificationsNewBuffersAndNewSizes) {
  const Volume::Pointer image = oblique_volume();
  ItkStack source(image);
  const Stack first = source.current();
  EXPECT_EQ(source.current().version(), 1U);
  image->Modified();
  EXPECT_THAT(changed_slices(source.current(), 1), testing::ElementsAre(0, 1, 2));
  image->SetPixelContainer(oblique_volume()->GetPixelContainer());
  image->SetOrigin(std::array{1.0, 2.0, 3.0}.data());
  EXPECT_EQ(source.current().id(), first.id());
  EXPECT_EQ(first.snapshot().slices()[0].data, image->GetBufferPointer());
  expect_same_values_in_same_places(*image, first);
  image->SetRegions(Volume::SizeType{{9, 9, 9}});
  EXPECT_THAT([&] { return source.current(); }, throws<InvalidArgument>("Allocate()"));
  image->Allocate(true);
  EXPECT_EQ(source.current().extent(), (Extent{9, 9, 9}));
}

TEST(ItkStack, OfPicturesSendsOnlyTheOneThatWasModified) {
  std::vector<Picture::Pointer> pictures(3);
  for (Picture::Pointer& picture : pictures) {
    picture = Picture::New();
    picture->SetRegions(Picture::SizeType{{2, 2}});
    picture->SetOrigin(std::array{5.0, 6.0}.data());
    picture->Allocate(true);
  }
  ItkStack source(pictures, 2.5);
  EXPECT_EQ(source.current().placement().voxel_center_mm({1, 0, 2}), (Vec3{6, 6, 5}));
  pictures[1]->Modified();
  EXPECT_THAT(changed_slices(source.current(), 1), testing::ElementsAre(1));
  pictures[2]->SetSpacing(2.0);
  EXPECT_THAT([&] { return source.current(); }, throws<InvalidArgument>("image 2 has another"));
  pictures[0] = nullptr;
  EXPECT_THROW(ItkStack{pictures}, InvalidArgument);
}

TEST(ToItkImage, HasTheRescaledValuesInTheSamePlacesOrSaysWhyNot) {
  Stack stack = ItkStack(oblique_volume()).current();
  stack.edit().set_rescale(1, {0.5, -10});
  expect_same_values_in_same_places(*to_itk_image<float>(stack), stack);
  EXPECT_THAT([&] { return to_itk_image<short>(stack); }, throws<Unsupported>("cannot hold the value -3.5"));
  stack.edit().set_geometry({.slice_positions_mm = {{0, 0, 0}, {0, 0.5, 1}, {0, 1, 2}}});
  expect_same_values_in_same_places(*to_itk_image<float>(stack), stack);
  stack.edit().set_geometry({.slice_positions_mm = {{0, 0, 0}, {0, 0, 1}, {0, 0, 3}}});
  EXPECT_THAT([&] { return to_itk_image<float>(stack); }, throws<Unsupported>("unevenly"));
}

TEST(ToItkImage, KeepsColour) {
  Stack stack = Stack::allocate(VoxelType::rgb8, {2, 1, 1});
  stack.edit().voxels<Rgb8>(0)[1] = {1, 2, 3};
  const auto image = to_itk_image<itk::RGBPixel<unsigned char>>(stack);
  EXPECT_EQ(image->GetPixel({{1, 0, 0}}).GetBlue(), 3);
  EXPECT_EQ(ItkStack(image).current().snapshot().color({1, 0, 0}), (Rgb8{1, 2, 3}));
}

}  // namespace
}  // namespace lamina::test
