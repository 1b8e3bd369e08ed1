#if os(iOS) || os(tvOS) || os(visionOS)
import TideoverImages
import UIKit

extension UIImageView {
  /// Shows an image once it has loaded, and never an earlier one. Pass nil when the cell scrolls away.
  public func setImage(_ request: ImageRequest?, loader: ImageLoader, placeholder: UIImage? = nil) {
    let holder = subviews.lazy.compactMap { $0 as? BindingHolder }.first ?? BindingHolder(frame: .zero)
    if holder.superview == nil { addSubview(holder) }
    let binding = ImageBinding(loader) { [weak self] in
      self?.image = $0.map { UIImage(cgImage: $0.cgImage) } ?? placeholder
    }
    if request == nil { image = placeholder }
    binding.request = request
    // The old binding goes last, so that a load which both want is not cancelled in between.
    holder.binding = binding
  }
}

/// An empty subview, which keeps a binding for as long as its image view lives.
private final class BindingHolder: UIView {
  var binding: ImageBinding?
}
#endif
