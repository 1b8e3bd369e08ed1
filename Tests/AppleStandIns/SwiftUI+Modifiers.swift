// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation, OneCasePerLine

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public enum Alignment { case center, top, topTrailing }
@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public enum HorizontalAlignment { case center, leading }
@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public enum TextAlignment { case center, leading }
@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public enum Font { case footnote }
@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public enum AccessibilityTraits { case isHeader }
@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public enum AccessibilityActionKind { case escape }
/// Apple has one type for UIKit, one for AppKit and one for WatchKit.
@available(iOS 11, macOS 11, tvOS 11, watchOS 6, *)
public enum TextContentType { case username, password }
@available(iOS 15, tvOS 15, watchOS 8, *) @available(macOS, unavailable)
public enum TextInputAutocapitalization { case never }
@available(iOS 14, macOS 11, *) @available(tvOS, unavailable) @available(watchOS, unavailable)
public enum KeyboardShortcut { case cancelAction }
@available(iOS 15, macOS 10.15, tvOS 13, watchOS 7, *)
public enum PrimitiveButtonStyle { case bordered }

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct TextFieldStyle {
  @available(tvOS, unavailable) @available(watchOS, unavailable)
  public static var roundedBorder: TextFieldStyle { fatalError() }
}

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public protocol ShapeStyle {}
@available(iOS 15, macOS 12, tvOS 15, watchOS 10, *)
public struct Material: ShapeStyle {}

@available(iOS 15, macOS 12, tvOS 15, watchOS 10, *)
extension ShapeStyle where Self == Material {
  public static var regularMaterial: Material { fatalError() }
  public static var thinMaterial: Material { fatalError() }
}

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
extension View {
  public func modifier<T>(_ modifier: T) -> some View { self }
  public func id<ID: Hashable>(_ id: ID) -> some View { self }
  public func padding() -> some View { self }
  public func sheet<V: View>(isPresented: Binding<Bool>, @ViewBuilder content: @escaping () -> V) -> some View { self }
  public func scaledToFit() -> some View { self }
  public func frame(width: CGFloat? = nil, height: CGFloat? = nil) -> some View { self }
  public func frame(
    maxWidth: CGFloat? = nil, minHeight: CGFloat? = nil, maxHeight: CGFloat? = nil, alignment: Alignment = .center
  ) -> some View { self }
  public func disabled(_ disabled: Bool) -> some View { self }
  public func allowsHitTesting(_ enabled: Bool) -> some View { self }
  public func multilineTextAlignment(_ alignment: TextAlignment) -> some View { self }
  public func buttonStyle(_ style: PrimitiveButtonStyle) -> some View { self }
  public func textFieldStyle(_ style: TextFieldStyle) -> some View { self }
  public func onDisappear(perform action: (() -> Void)? = nil) -> some View { self }
  public func accessibilityAction(_ kind: AccessibilityActionKind, _ handler: @escaping () -> Void) -> some View {
    self
  }
  @available(tvOS 14, *) @available(watchOS, deprecated: 7)
  public func contextMenu<V: View>(@ViewBuilder menuItems: () -> V) -> some View { self }
  @available(macOS 11, *)
  public func textContentType(_ type: TextContentType?) -> some View { self }
  @available(watchOS 8, *)
  public func autocorrectionDisabled(_ disable: Bool = true) -> some View { self }
}

@available(iOS 14, macOS 11, tvOS 14, watchOS 7, *)
extension View {
  public func ignoresSafeArea() -> some View { self }
  public func accessibilityAddTraits(_ traits: AccessibilityTraits) -> some View { self }
}

@available(iOS 15, macOS 12, tvOS 15, watchOS 8, *)
extension View {
  public func task(@_inheritActorContext _ action: @escaping @Sendable () async -> Void) -> some View { self }
  public func task<T: Equatable>(id: T, @_inheritActorContext _ action: @escaping @Sendable () async -> Void)
    -> some View
  { self }
  public func refreshable(@_inheritActorContext action: @escaping @Sendable () async -> Void) -> some View { self }
  public func onSubmit(_ action: @escaping () -> Void) -> some View { self }
  public func background<S: ShapeStyle>(_ style: S) -> some View { self }
  public func background<S: ShapeStyle, T: Shape>(_ style: S, in shape: T) -> some View { self }
  public func background<V: View>(alignment: Alignment = .center, @ViewBuilder content: () -> V) -> some View { self }
  public func overlay<V: View>(alignment: Alignment = .center, @ViewBuilder content: () -> V) -> some View { self }
  @available(macOS, unavailable)
  public func textInputAutocapitalization(_ style: TextInputAutocapitalization?) -> some View { self }
  @available(iOS 15.4, macOS 12.3, *) @available(tvOS, unavailable) @available(watchOS, unavailable)
  public func keyboardShortcut(_ shortcut: KeyboardShortcut?) -> some View { self }
}

@available(iOS 16, macOS 13, tvOS 16, watchOS 9, *)
extension View {
  public func onGeometryChange<T: Equatable & Sendable>(
    for type: T.Type, of transform: @escaping @Sendable (GeometryProxy) -> T, action: @escaping (T) -> Void
  ) -> some View { self }
}

@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
extension View {
  public func onChange<V: Equatable>(of value: V, initial: Bool = false, _ action: @escaping () -> Void) -> some View {
    self
  }
}
