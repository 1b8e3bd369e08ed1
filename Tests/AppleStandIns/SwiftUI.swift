// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation, OneCasePerLine

@_exported import Combine
@_exported import Foundation
@_exported import ImageIO

@MainActor @preconcurrency
public protocol View {
  associatedtype Body: View
  @ViewBuilder var body: Body { get }
}

extension Never: View {}
extension Optional: View where Wrapped: View {
  public typealias Body = Never
}
extension View where Body == Never {
  public var body: Never { fatalError() }
}
extension Never {
  public typealias Body = Never
}

/// Spares each stand-in its `Body`.
public protocol Primitive: View where Body == Never {}

public struct EmptyView: Primitive {}
public struct TupleView<T>: Primitive {}
public struct ConditionalContent<First, Second>: Primitive {}

@resultBuilder
public struct ViewBuilder {
  public static func buildExpression<Content: View>(_ content: Content) -> Content { content }
  public static func buildBlock() -> EmptyView { fatalError() }
  public static func buildBlock<Content: View>(_ content: Content) -> Content { content }
  @_disfavoredOverload
  public static func buildBlock<each Content: View>(_ content: repeat each Content) -> TupleView<(repeat each Content)>
  { fatalError() }
  public static func buildIf<Content: View>(_ content: Content?) -> Content? { content }
  public static func buildEither<A: View, B: View>(first: A) -> ConditionalContent<A, B> { fatalError() }
  public static func buildEither<A: View, B: View>(second: B) -> ConditionalContent<A, B> { fatalError() }
}

public struct ModifierContent<Modifier>: Primitive {}

@MainActor @preconcurrency
public protocol ViewModifier {
  associatedtype Body: View
  typealias Content = ModifierContent<Self>
  @ViewBuilder func body(content: Content) -> Body
}

@propertyWrapper
public struct Binding<Value> {
  public init(projectedValue: Binding<Value>) {}
  public var wrappedValue: Value { fatalError() }
  public var projectedValue: Binding<Value> { self }
  public static func constant(_ value: Value) -> Binding<Value> { fatalError() }
}

@propertyWrapper
public struct State<Value> {
  public init(wrappedValue: Value) {}
  public var wrappedValue: Value {
    get { fatalError() }
    nonmutating set {}
  }
  public var projectedValue: Binding<Value> { fatalError() }
}

@available(iOS 14, *)
@MainActor @preconcurrency @propertyWrapper
public struct StateObject<Object: ObservableObject> {
  nonisolated public init(wrappedValue: @autoclosure @escaping () -> Object) {}
  public var wrappedValue: Object { fatalError() }
}

@MainActor @preconcurrency @propertyWrapper
public struct ObservedObject<Object: ObservableObject> {
  public init(wrappedValue: Object) { self.wrappedValue = wrappedValue }
  public var wrappedValue: Object
}

public enum Alignment { case center, topTrailing }
public enum HorizontalAlignment { case center, leading }
public enum VerticalEdge { case top, bottom }
public enum Font { case footnote }
public enum UITextContentType { case username, password }
@available(iOS 15, *)
public enum TextInputAutocapitalization { case never }
@available(iOS 15, *)
public enum ButtonRole { case cancel, destructive }

public protocol ShapeStyle {}
@available(iOS 15, *)
public struct Material: ShapeStyle {}
extension ShapeStyle where Self == Material {
  public static var thinMaterial: Material { fatalError() }
}

public struct Color: Primitive {
  public static let clear: Color = Color()
  public static let gray: Color = Color()
  public static let red: Color = Color()
}

public struct Text: Primitive {
  public init<S: StringProtocol>(_ content: S) {}
  public func bold() -> Text { self }
  public func font(_ font: Font?) -> Text { self }
  public func foregroundColor(_ color: Color?) -> Text { self }
}

public struct Image: Primitive {
  public init(decorative image: CGImage, scale: CGFloat) {}
  public func resizable() -> Image { self }
}

public struct Button: Primitive {
  public init<S: StringProtocol>(_ title: S, action: @escaping @MainActor () -> Void) {}
  @available(iOS 15, *)
  public init<S: StringProtocol>(_ title: S, role: ButtonRole?, action: @escaping @MainActor () -> Void) {}
}

public struct TextField: Primitive { public init<S: StringProtocol>(_ title: S, text: Binding<String>) {} }
public struct SecureField: Primitive { public init<S: StringProtocol>(_ title: S, text: Binding<String>) {} }
public struct Spacer: Primitive { public init() {} }
@available(iOS 14, *)
public struct ProgressView: Primitive { public init() {} }
public struct HStack<Content: View>: Primitive { public init(@ViewBuilder content: () -> Content) {} }
public struct ZStack<Content: View>: Primitive { public init(@ViewBuilder content: () -> Content) {} }
public struct VStack<Content: View>: Primitive {
  public init(alignment: HorizontalAlignment = .center, @ViewBuilder content: () -> Content) {}
}
public struct Form<Content: View>: Primitive { public init(@ViewBuilder content: () -> Content) {} }
public struct List<Content: View>: Primitive { public init(@ViewBuilder content: () -> Content) {} }
extension List {
  public init<Data: RandomAccessCollection, RowContent: View>(
    _ data: Data, @ViewBuilder rowContent: @escaping (Data.Element) -> RowContent
  ) where Content == ForEach<Data, Data.Element.ID, RowContent>, Data.Element: Identifiable {}
}
public struct Section<Content: View>: Primitive {
  @available(iOS 15, *)
  public init<S: StringProtocol>(_ title: S, @ViewBuilder content: () -> Content) {}
}
public struct ForEach<Data: RandomAccessCollection, ID: Hashable, Content: View>: Primitive {
  public init(_ data: Data, id: KeyPath<Data.Element, ID>, @ViewBuilder content: @escaping (Data.Element) -> Content) {}
}

extension View {
  public func modifier<T>(_ modifier: T) -> some View { self }
  public func id<ID: Hashable>(_ id: ID) -> some View { self }
  public func padding() -> some View { self }
  public func scaledToFit() -> some View { self }
  public func frame(width: CGFloat? = nil, height: CGFloat? = nil) -> some View { self }
  public func disabled(_ disabled: Bool) -> some View { self }
  public func onAppear(perform action: (() -> Void)? = nil) -> some View { self }
  public func onDisappear(perform action: (() -> Void)? = nil) -> some View { self }
  public func contextMenu<V: View>(@ViewBuilder menuItems: () -> V) -> some View { self }
  public func textContentType(_ type: UITextContentType?) -> some View { self }
  public func autocorrectionDisabled(_ disable: Bool = true) -> some View { self }
  public func sheet<V: View>(isPresented: Binding<Bool>, @ViewBuilder content: @escaping () -> V) -> some View { self }
}

@available(iOS 15, *)
extension View {
  public func task(@_inheritActorContext _ action: @escaping @Sendable () async -> Void) -> some View { self }
  public func task<T: Equatable>(id: T, @_inheritActorContext _ action: @escaping @Sendable () async -> Void)
    -> some View
  { self }
  public func refreshable(@_inheritActorContext action: @escaping @Sendable () async -> Void) -> some View { self }
  public func textInputAutocapitalization(_ style: TextInputAutocapitalization?) -> some View { self }
  public func interactiveDismissDisabled(_ isDisabled: Bool = true) -> some View { self }
  public func background<S: ShapeStyle>(_ style: S) -> some View { self }
  public func background<V: View>(alignment: Alignment = .center, @ViewBuilder content: () -> V) -> some View { self }
  public func overlay<V: View>(alignment: Alignment = .center, @ViewBuilder content: () -> V) -> some View { self }
  public func safeAreaInset<V: View>(edge: VerticalEdge, spacing: CGFloat? = nil, @ViewBuilder content: () -> V)
    -> some View
  { self }
  public func alert<S: StringProtocol, A: View, M: View>(
    _ title: S, isPresented: Binding<Bool>, @ViewBuilder actions: () -> A, @ViewBuilder message: () -> M
  ) -> some View { self }
}

@available(iOS 17, *)
extension View {
  public func onChange<V: Equatable>(of value: V, initial: Bool = false, _ action: @escaping () -> Void) -> some View {
    self
  }
}
