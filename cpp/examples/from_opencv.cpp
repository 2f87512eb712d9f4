// Reads one cv::Mat and writes the map to another, with no copies.
#include <iostream>
#include <opencv2/core.hpp>
#include <popout/popout.hpp>

// For CV_8UC3. A region of a larger matrix has padded rows, which `step` accounts for.
popout::ImageView make_image_view(const cv::Mat& bgr) {
  return {bgr.data,
          {bgr.rows, bgr.cols},
          popout::Layout::bgr,
          popout::Element::uint8,
          static_cast<std::ptrdiff_t>(bgr.step)};
}

int main() {
  cv::Mat canvas(300, 500, CV_8UC3, cv::Scalar(200, 200, 200));
  const cv::Mat photo = canvas(cv::Rect(50, 0, 400, 300));
  photo(cv::Rect(240, 100, 80, 60)).setTo(cv::Scalar(0, 0, 220));

  cv::Mat1f map(photo.size());
  popout::subject(make_image_view(photo), popout::MapView(map[0], {map.rows, map.cols}));
  std::cout << "the subject covers " << cv::countNonZero(map > 0.5) << " pixels\n";
}
