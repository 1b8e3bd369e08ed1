// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation, OneCasePerLine

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct EmptyView: Primitive {}
@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct TupleView<T>: Primitive {}
@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct ConditionalContent<First, Second>: Primitive {}
@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct AnyView: Primitive { public init<V: View>(_ view: V) {} }

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
nonisolated public struct Color: Primitive, ShapeStyle, Sendable {
  public static let black: Color = Color()
  public static let gray: Color = Color()
  public static let red: Color = Color()

  public func opacity(_ opacity: Double) -> Color { self }
}

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public protocol Shape: View {}
@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct RoundedRectangle: Primitive, Shape { public init(cornerRadius: CGFloat) {} }

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct Text: Primitive {
  public init<S: StringProtocol>(_ content: S) {}
  public func bold() -> Text { self }
  public func font(_ font: Font?) -> Text { self }
  public func foregroundColor(_ color: Color?) -> Text { self }
}

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct Image: Primitive {
  public init(decorative image: CGImage, scale: CGFloat) {}
  public func resizable() -> Image { self }
}

@available(iOS 15, macOS 12, tvOS 15, watchOS 8, *)
public enum ButtonRole { case cancel, destructive }

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct Button: Primitive {
  public init<S: StringProtocol>(_ title: S, action: @escaping @MainActor () -> Void) {}
  @available(iOS 15, macOS 12, tvOS 15, watchOS 8, *)
  public init<S: StringProtocol>(_ title: S, role: ButtonRole?, action: @escaping @MainActor () -> Void) {}
}

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct TextField: Primitive { public init<S: StringProtocol>(_ title: S, text: Binding<String>) {} }
@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct SecureField: Primitive { public init<S: StringProtocol>(_ title: S, text: Binding<String>) {} }
@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct Spacer: Primitive { public init() {} }
@available(iOS 14, macOS 11, tvOS 14, watchOS 7, *)
public struct ProgressView: Primitive { public init() {} }

// MARK: Containers

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct HStack<Content: View>: Primitive { public init(@ViewBuilder content: () -> Content) {} }
@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct ZStack<Content: View>: Primitive { public init(@ViewBuilder content: () -> Content) {} }
@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct VStack<Content: View>: Primitive {
  public init(alignment: HorizontalAlignment = .center, spacing: CGFloat? = nil, @ViewBuilder content: () -> Content) {}
}
@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct ScrollView<Content: View>: Primitive { public init(@ViewBuilder content: () -> Content) {} }

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct List<Content: View>: Primitive {
  public init(@ViewBuilder content: () -> Content) {}
  public init<Data: RandomAccessCollection, RowContent: View>(
    _ data: Data, @ViewBuilder rowContent: @escaping (Data.Element) -> RowContent
  ) where Content == ForEach<Data, Data.Element.ID, RowContent>, Data.Element: Identifiable {}
}

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct Section<Content: View>: Primitive {
  @available(iOS 15, macOS 12, tvOS 15, watchOS 8, *)
  public init<S: StringProtocol>(_ title: S, @ViewBuilder content: () -> Content) {}
}

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct ForEach<Data: RandomAccessCollection, ID: Hashable, Content: View>: Primitive {
  public init(_ data: Data, id: KeyPath<Data.Element, ID>, @ViewBuilder content: @escaping (Data.Element) -> Content) {}
}

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public enum CoordinateSpace { case global, local }

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct GeometryProxy {
  public var size: CGSize { fatalError() }
  public func frame(in space: CoordinateSpace) -> CGRect { fatalError() }
}

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct GeometryReader<Content: View>: Primitive {
  public init(@ViewBuilder content: @escaping (GeometryProxy) -> Content) {}
}
